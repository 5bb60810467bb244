"""PostgreSQL, MySQL and MariaDB, by URL or through a SQLAlchemy engine."""
