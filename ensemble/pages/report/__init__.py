"""What people read: the page, the drawing and the summary."""
