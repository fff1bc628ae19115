"""The interceptor of a hidden plan that shows today's dependencies."""

from trueplan.protocol import codec, methods
from trueplan.protocol.interceptor import Call, Interceptor, Proceed
from trueplan.protocol.messages import PlanRequest, PlanResponse


class Unchanged(Interceptor):
    """Plans no change to any stored resource. The engine then brings each one's dependencies up to date."""

    methods = frozenset({methods.PLAN})

    def takes_request(self, call: Call) -> bool:
        return True

    def intercept(self, call: Call, proceed: Proceed) -> bytes:
        request = PlanRequest.FromString(call.request)
        if codec.is_null(request.prior_state) or codec.is_null(request.proposed_new_state):
            return proceed(call.request)
        return PlanResponse(
            planned_state=request.prior_state, planned_private=request.prior_private, legacy_type_system=True
        ).SerializeToString()
