
declare void @harrow_call(i64, i64) nounwind
declare void @harrow_enter(i64) nounwind
declare i64 @harrow_argument(i64, i64) nounwind
declare void @harrow_begin() nounwind
declare void @harrow_return(i64, i64) nounwind
declare void @harrow_leave(i64, i64) nounwind
declare void @harrow_resume() nounwind
