"""Transfer inverse optimal control for any pair of finite decision processes."""
