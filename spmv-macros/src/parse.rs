//! From tokens to a list of `name = value`.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::{
    Error, Ident, Lit, LitStr, Result, Token,
    ext::IdentExt,
    parse::{Parse, ParseStream},
};

const NAMES: [&str; 16] = [
    "ell",
    "n",
    "row_norm",
    "column_norm",
    "rows",
    "columns",
    "entries",
    "stats",
    "tuning",
    "reduction",
    "arithmetic",
    "kernel",
    "vectors",
    "arch",
    "block_threads",
    "hot_bytes",
];

pub struct Call {
    pub runtime: TokenTree,
    pub arguments: Result<Vec<Argument>>,
}

pub struct Argument {
    pub name: Ident,
    /// What errors about the value point at.
    pub tokens: TokenStream,
    pub value: Value,
}

pub enum Value {
    /// An integer in decimal, the content of a string, or bare words such as `csr-vector`.
    Text(String),
    /// `env!("NAME")`.
    Variable(LitStr),
}

impl Parse for Call {
    fn parse(input: ParseStream) -> Result<Self> {
        let runtime = input.parse()?;
        input.parse::<Token![;]>()?;
        let arguments = syn::parse::Parser::parse2(arguments, input.parse()?);
        Ok(Self { runtime, arguments })
    }
}

fn arguments(input: ParseStream) -> Result<Vec<Argument>> {
    let mut arguments: Vec<Argument> = Vec::new();
    while !input.is_empty() {
        if !input.peek(Ident::peek_any) || !input.peek2(Token![=]) {
            return Err(input.error("expected `name = value`, as in `ell = 65537, n = 2`"));
        }
        let name = Ident::parse_any(input)?;
        if !NAMES.iter().any(|known| name == known) {
            let message = format!("unknown argument `{name}`: use {}", NAMES.join(", "));
            return Err(Error::new(name.span(), message));
        }
        if arguments.iter().any(|earlier| earlier.name == name) {
            return Err(Error::new(name.span(), format!("`{name}` is given twice: keep one")));
        }
        input.parse::<Token![=]>()?;
        let mut tokens = Vec::new();
        while !input.is_empty() && !input.peek(Token![,]) {
            if input.peek(Ident) && input.peek2(Token![=]) && !tokens.is_empty() {
                return Err(input.error("expected `,` before the next argument"));
            }
            flatten(input.parse()?, &mut tokens);
        }
        input.parse::<Option<Token![,]>>()?;
        let value = value(&name, &tokens)?;
        arguments.push(Argument { name, tokens: tokens.into_iter().collect(), value });
    }
    Ok(arguments)
}

/// Opens the invisible groups in which another macro passes its fragments.
fn flatten(token: TokenTree, tokens: &mut Vec<TokenTree>) {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            group.stream().into_iter().for_each(|inner| flatten(inner, tokens));
        }
        _ => tokens.push(token),
    }
}

fn value(name: &Ident, tokens: &[TokenTree]) -> Result<Value> {
    let refuse = |span: Span, message: String| Err(Error::new(span, message));
    match tokens {
        [] => refuse(name.span(), format!("`{name}` needs a value after its `=`")),
        [TokenTree::Literal(literal)] => match Lit::new(literal.clone()) {
            Lit::Str(text) => Ok(Value::Text(text.value())),
            Lit::Int(integer) if integer.suffix().is_empty() => {
                Ok(Value::Text(integer.base10_digits().into()))
            }
            Lit::Int(integer) => refuse(
                literal.span(),
                format!("write the number without the suffix `{}`", integer.suffix()),
            ),
            _ => refuse(literal.span(), format!("`{name}` takes an integer, a name or a string")),
        },
        [TokenTree::Ident(call), TokenTree::Punct(bang), TokenTree::Group(inside)]
            if bang.as_char() == '!' =>
        {
            match syn::parse2(inside.stream()) {
                Ok(variable) if call == "env" => Ok(Value::Variable(variable)),
                _ => {
                    refuse(call.span(), "the only macro that works here is `env!(\"NAME\")`".into())
                }
            }
        }
        _ => Ok(Value::Text(tokens.iter().map(TokenTree::to_string).collect())),
    }
}
