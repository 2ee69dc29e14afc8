"""What the clients' methods do, written once and with no I/O."""
