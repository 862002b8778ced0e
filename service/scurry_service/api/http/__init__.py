"""The API over the Connect protocol, and the files of the web table."""
