"""Request, plan, SQL. Pure: the same request gives the same bytes in any process."""
