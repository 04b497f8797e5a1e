//! A whole request for a kernel, in a form that the macro can leave in a `const`.

use num_bigint::BigUint;

use crate::{
    Ell, Error, Options, Plan,
    kernels::{self, Geometry},
};

/// Everything from which a kernel is generated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub ell: Ell,
    pub row_norm: u64,
    pub options: Options,
}

impl Recipe {
    pub fn plan(&self) -> Result<Plan, Error> {
        Plan::new(&self.ell, self.row_norm, &self.options)
    }

    pub fn ptx(&self) -> Result<String, Error> {
        let plan = self.plan()?;
        Ok(kernels::product_ptx(&plan, &Geometry::new(&plan, &self.options)?))
    }

    pub fn encode(&self) -> String {
        serde_json::to_string(&(self.ell.value().to_u32_digits(), self.row_norm, self.options))
            .expect("numbers and strings have a JSON form")
    }

    /// The inverse of [`Self::encode`], which vouches for the primality of `l`.
    pub fn decode(text: &str) -> Self {
        let (digits, row_norm, options) =
            serde_json::from_str(text).expect("the text comes from `encode` of the same release");
        Self { ell: Ell::proven(BigUint::new(digits)), row_norm, options }
    }
}
