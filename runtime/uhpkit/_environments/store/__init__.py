"""The SQL for environments, their source trees and their builds."""
