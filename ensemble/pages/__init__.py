"""What people read and click: charts, the report, a run's folder of pages, and the app."""
