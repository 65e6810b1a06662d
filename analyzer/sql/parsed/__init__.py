"""Reads one statement from sqlglot's syntax tree. Knows neither other statements nor the token reader."""
