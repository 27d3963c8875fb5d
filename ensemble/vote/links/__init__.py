"""Whether one variable of a series bears on another at any lag, judged from the whole of their histories."""
