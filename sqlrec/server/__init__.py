"""`sqlrec serve`: the commands over HTTP. It needs the extra `serve`."""
