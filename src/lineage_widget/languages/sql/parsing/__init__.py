"""From tokens to trees and string values. Unlike `syntax/`, it depends on the variables that a script has set."""
