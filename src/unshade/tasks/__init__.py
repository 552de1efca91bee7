"""What unshade can remove: the table of tasks, and one module for each."""
