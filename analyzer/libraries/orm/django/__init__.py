"""Django's ORM, and the declarations that query through it. Django itself is never imported."""
