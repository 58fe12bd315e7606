# The policy of one rollout, and why it is driven.
builtin_interfaces/Time stamp
int32 rollout
string purpose              # explore, evaluate, initial or final
uint32 iteration
Policy policy
