"""Links and effects in plain sentences and charts. Every number is one that a command gives too."""
