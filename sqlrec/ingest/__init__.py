"""From files, frames and tables to rows."""
