# How a rollout ended.
builtin_interfaces/Time stamp
string run
int32 rollout
string result               # completed, aborted, excluded or discarded
string reason
