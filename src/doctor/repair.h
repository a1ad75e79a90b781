/* The repairs of repair_operator.c, for the table in repair.c. */
#ifndef ONNXED_DOCTOR_REPAIR_H
#define ONNXED_DOCTOR_REPAIR_H

#include "doctor/exam.h"

void repair_custom_op(Exam *exam, const Problem *problem);
void repair_unknown_op(Exam *exam, const Problem *problem);
void repair_deprecated_op(Exam *exam, const Problem *problem);
void repair_missing_import(Exam *exam, const Problem *problem);
void repair_bad_attribute(Exam *exam, const Problem *problem);
void repair_type_mismatch(Exam *exam, const Problem *problem);

#endif
