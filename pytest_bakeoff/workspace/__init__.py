"""Git and the disk: the user's repository, sealed checkouts, patches and scratch folders."""
