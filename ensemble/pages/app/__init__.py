"""The report as a local app, in which the user answers, objects, asks and saves."""
