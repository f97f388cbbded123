//! Installing ibni into agent hosts.

impl crate::Ibni {
    pub(crate) fn diagnose_agents(
        &self,
        _checkout: Option<&crate::Checkout<'_>>,
    ) -> Vec<crate::doctor::Diagnosis> {
        Vec::new()
    }
}
