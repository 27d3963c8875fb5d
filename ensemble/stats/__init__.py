"""The statistics that every stage shares. Nothing here knows of tables or graphs by name."""
