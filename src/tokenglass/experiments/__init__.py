"""Many small trainings that answer one question: a scaling law, or what one part is good for."""
