/* The least that a profiler is to NVTX: a library, named by NVTX_INJECTION64_PATH, that hooks its
 * functions. This one prints each range as "domain:name{}". */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static nvtxDomainHandle_t create_domain(const char *name) {
    return (nvtxDomainHandle_t)name;
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range) {
    return printf("%s:%s{", (const char *)domain, range->message.ascii);
}

static int pop(nvtxDomainHandle_t domain) {
    (void)domain;
    return printf("}");
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable hooks;
    unsigned count;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &hooks, &count))
        return 0;
    *hooks[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *hooks[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
    *hooks[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
