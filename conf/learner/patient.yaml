_target_: lagbandit.learners.patient.Patient
