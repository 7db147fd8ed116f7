"""What every route and page shares: role checks, parsing and the shape of errors."""
