"""From stored traces to verdicts, tables, figures and pages. Nothing here simulates."""
