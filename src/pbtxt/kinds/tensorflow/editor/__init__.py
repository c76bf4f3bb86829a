"""What the editor offers and shows in graphs and op lists."""
