"""What people see: terminal tables, charts and the lab's widgets."""
