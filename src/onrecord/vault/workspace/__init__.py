"""Projects, work trees and what agents have done to their files."""
