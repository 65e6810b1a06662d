"""Messages whose broker call is out of sight: sent through a wrapper, or consumed as a configuration file says."""
