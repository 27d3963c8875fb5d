"""Whether one variable of a series affects another at any lag, judged from all lags together."""
