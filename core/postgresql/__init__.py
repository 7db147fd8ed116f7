"""The PostgreSQL backend. A site on SQLite never imports it, and so never loads the driver."""
