"""The report of each built-in study. Every figure and sentence is made from the stored result."""
