SELECT id, cves, summary, severity, published_at, withdrawn_at FROM advisory
