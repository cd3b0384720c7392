"""Run CUDA programs whose output was recorded on an NVIDIA GPU, and report how an AMD card does on them."""

from rocready.conformance.cases import list_programs
from rocready.conformance.results import ConformanceReport, ProgramList
from rocready.conformance.running import run_conformance

__all__ = ["ConformanceReport", "ProgramList", "list_programs", "run_conformance"]
