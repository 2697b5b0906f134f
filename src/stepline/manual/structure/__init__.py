"""Finding the steps among a document's headings, lists, tables and paragraphs."""
