"""What the server shows to browsers: the console, shared sessions and the API's reference."""
