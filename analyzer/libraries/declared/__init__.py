"""Carries out the rows of rule files. A library is named here only for what no row can say."""
