"""What `sqlrec serve` adds to the other commands: posted events and stock, and quick answers."""
