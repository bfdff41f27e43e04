"""Reports for CI. Each module has one `render`, from a run's document to text."""
