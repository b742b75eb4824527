"""What `manage.py seedbed` and the factories take from a Django project."""
