"""What SATA, EOT and EOF share."""
