# What the record holds.
string run
uint32 revision             # rises with every outcome
int32[] counted             # the rollouts to learn from, in order
uint32 driven               # all rollouts, and so the number of the next
string problem              # why the last outcome is not on disk, or empty
