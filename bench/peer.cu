// Tells the harness which CUB a peer library was built against.
#include "peer.cuh"

PEER_API int cub_version() {
    return CUB_VERSION;
}
