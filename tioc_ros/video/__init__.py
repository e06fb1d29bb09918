"""Reading and writing video: files, cameras, streams and messages. It knows nothing of courts."""
