"""What every generated package needs, whatever its document says."""
