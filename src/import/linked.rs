//! Calls of linked functions.
//!
//! The application names every function that the code may call outside its own module. Each has a module of its own,
//! with its own globals and function constants, and is inlined like any other callee: at once if the call names it, and
//! behind a switch on its handle if the call is through a pointer.

use super::{Frame, Importer, function_pointer, mistyped};
use crate::air::{EntryPoint, Slot};
use crate::bitcode::{FunctionBody, Item, Module, Type as LlvmType, ValueId};
use crate::contract::MAX_CALL_STACK_DEPTH;
use crate::error::{Cause, Result};
use crate::intrinsics::function_table;
use crate::ir::{Cases, ObjectId, Value, Values};
use crate::{CalledFunction, Constants, Stage, limits};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::mem;
use std::rc::Rc;

/// What the name of a function ends in where another module declares it.
const REFERENCE_SUFFIX: &str = ".MTL_VISIBLE_FN_REF";

/// A module, and what import has made of it so far.
pub(super) struct Unit<'m> {
    module: &'m Module<'m>,
    /// The values of its function constants.
    pub constants: &'m Constants,
    /// The body of each function, once it has been called.
    pub bodies: Vec<Option<Rc<FunctionBody>>>,
    /// The object of each global, once it has been used.
    pub globals: Vec<Option<ObjectId>>,
    /// The names that the application knows its declared functions by, by their index.
    references: FxHashMap<usize, &'m str>,
}

impl<'m> Unit<'m> {
    pub fn new(module: &'m Module<'m>, constants: &'m Constants) -> Self {
        Self {
            module,
            constants,
            bodies: vec![None; module.functions.len()],
            globals: vec![None; module.globals.len()],
            references: referenced_names(module),
        }
    }
}

/// A linked function.
#[derive(Clone, Copy)]
pub(super) struct Link<'m> {
    /// Its position in the application's list, from 1. That is also the number of its unit.
    pub handle: u32,
    pub name: &'m str,
    pub entry: EntryPoint<'m>,
}

#[derive(Default)]
pub(super) struct Links<'m> {
    pub all: Vec<Link<'m>>,
    /// The first visible function of each name.
    by_name: FxHashMap<&'m str, Link<'m>>,
    /// The handles of those that have been inlined.
    called: BTreeSet<u32>,
    /// The handles of those that are being inlined for a call through a pointer, outermost first.
    indirect_calls: Vec<u32>,
    pub warnings: BTreeSet<&'static str>,
}

/// The scalars of a function's result and of each of its parameters. Unlike a type, it can be compared across modules.
type Signature = Vec<Vec<LlvmType>>;

impl<'m> Importer<'m> {
    /// Takes the `modules` of the options' linked functions, and runs their initialisers. It must come first.
    pub fn link(&mut self, modules: &'m [Module<'m>]) -> Result<()> {
        let options = self.options;
        for ((function, module), handle) in options.linked_functions.iter().zip(modules).zip(1..) {
            let entry = EntryPoint::find(module, function.own_name(), function.stage())?;
            let link = Link { handle, name: &function.name, entry };
            self.links.all.push(link);
            if entry.stage == Stage::Visible {
                self.links.by_name.entry(link.name).or_insert(link);
            }
            self.units.push(Unit::new(module, function.constants.as_ref().unwrap_or(&options.constants)));
        }
        // An initialiser may take the address of a function that comes later in the list.
        for link in self.links.all.clone() {
            self.in_unit_of(link, Self::run_initializers)?;
            self.initialized = false;
        }
        Ok(())
    }

    /// The linked functions that the code calls.
    pub fn called_functions(&self) -> Vec<CalledFunction> {
        self.called_links().map(|link| CalledFunction { name: link.name.into(), handle: link.handle }).collect()
    }

    /// The entry points of those.
    pub fn called_entries(&self) -> Vec<EntryPoint<'m>> {
        self.called_links().map(|link| link.entry).collect()
    }

    fn called_links(&self) -> impl Iterator<Item = &Link<'m>> {
        self.links.all.iter().filter(|link| self.links.called.contains(&link.handle))
    }

    /// Where the code may find no function to call.
    pub fn link_warnings(&self) -> Vec<String> {
        self.links.warnings.iter().map(|&warning| warning.into()).collect()
    }

    /// Runs `work` with the module of `link` as the one that is being read.
    pub(super) fn in_unit_of<T>(&mut self, link: Link, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = mem::replace(&mut self.unit, link.handle as usize);
        self.module = self.units[self.unit].module;
        let result = work(self);
        self.unit = outer;
        self.module = self.units[outer].module;
        result
    }

    /// Inlines `link`, whose parameters have the types of `arguments`.
    pub(super) fn inline_link(&mut self, link: Link, arguments: &[Values]) -> Result<Values> {
        self.links.called.insert(link.handle);
        self.in_unit_of(link, |importer| importer.call_with_values(link.entry.function, arguments.to_vec()))
    }

    /// The linked function that the module's function `index` stands for. `None` if it is no such reference.
    pub(super) fn referenced_link(&self, index: usize) -> Result<Option<Link<'m>>> {
        let Some(symbol) = self.module.functions[index].name.strip_suffix(REFERENCE_SUFFIX) else { return Ok(None) };
        let name = self.units[self.unit].references.get(&index).copied().unwrap_or(symbol);
        let &link = self.links.by_name.get(name).ok_or_else(|| Cause::MissingLinkedFunction(name.into()))?;
        Ok(Some(link))
    }

    /// The address of the module's function `index`. Only a linked function has one.
    pub(super) fn function_address(&mut self, index: usize) -> Result<Value> {
        let link = self.referenced_link(index)?.ok_or_else(function_pointer)?;
        let handle = self.b.u32(link.handle);
        Ok(function_table::function_pointer(&mut self.b, handle))
    }

    /// A call that names `link`.
    pub(super) fn call_link(
        &mut self,
        frame: &Frame,
        link: Link,
        arguments: &[ValueId],
        result_type: LlvmType,
    ) -> Result<Values> {
        if self.signature_of_call(frame, arguments, result_type)? != self.signature_of_link(link)? {
            let name = link.name;
            let message = format!("it calls the linked function {name:?} with other types than that has; link another");
            return Err(Cause::Mismatch(message));
        }
        let arguments = self.operands(frame, arguments)?;
        self.inline_link(link, &arguments)
    }

    /// A call through a pointer: of any visible function with the right signature. With none, its result is zero.
    pub(super) fn call_indirect(
        &mut self,
        frame: &Frame,
        callee: ValueId,
        arguments: &[ValueId],
        result_type: LlvmType,
    ) -> Result<Values> {
        let pointer = self.pointer_operand(frame, callee)?;
        let signature = self.signature_of_call(frame, arguments, result_type)?;
        let arguments = self.operands(frame, arguments)?;
        let handle = function_table::handle_of(&mut self.b, pointer);
        let zeros = self.zeros(result_type)?;
        let cases = Cases::new(&mut self.b, &zeros);
        for link in self.possible_callees(&signature)? {
            let is_chosen = self.b.eq(handle, link.handle);
            self.links.indirect_calls.push(link.handle);
            let (code, results) = self.nested(|importer| importer.inline_link(link, &arguments))?;
            self.links.indirect_calls.pop();
            cases.add(&mut self.b, is_chosen, code, &results);
        }
        Ok(cases.finish(&mut self.b))
    }

    /// The functions that a call through a pointer may reach from here.
    fn possible_callees(&mut self, signature: &Signature) -> Result<Vec<Link<'m>>> {
        self.count_work(self.links.all.len())?;
        let mut callees = Vec::new();
        for &link in &self.links.all {
            if link.entry.stage == Stage::Visible && self.signature_of_link(link)? == *signature {
                callees.push(link);
            }
        }
        if callees.is_empty() {
            self.links.warnings.insert(
                "it calls through a function table, and no visible function of that type is linked; \
                 the call does nothing, and gives zero",
            );
        }

        let callers = &self.links.indirect_calls;
        if let Some(depth) = self.options.constants.reserved(MAX_CALL_STACK_DEPTH)? {
            let has_room = callers.len() < depth.max(1) as usize;
            return Ok(if has_room { callees } else { Vec::new() });
        }
        if let Some(Link { name, .. }) = callees.iter().find(|link| callers.contains(&link.handle)) {
            let problem = format!(
                "is missing, and the linked function {name:?} may call itself through a table; \
                 set it to the pipeline's maxCallStackDepth"
            );
            return Err(Cause::BadConstant { id: MAX_CALL_STACK_DEPTH, problem });
        }
        Ok(callees)
    }

    fn operands(&mut self, frame: &Frame, arguments: &[ValueId]) -> Result<Vec<Values>> {
        arguments.iter().map(|&argument| self.operand(frame, argument)).collect()
    }

    fn signature_of_call(&self, frame: &Frame, arguments: &[ValueId], result_type: LlvmType) -> Result<Signature> {
        let mut signature = vec![leaves(self.module, result_type)?];
        for &argument in arguments {
            signature.push(leaves(self.module, self.type_of(frame, argument)?)?);
        }
        Ok(signature)
    }

    fn signature_of_link(&self, link: Link) -> Result<Signature> {
        let module = link.entry.module;
        let function = &module.functions[link.entry.function];
        if !function.is_defined() {
            return Err(mistyped());
        }
        let signature = module.types.signature(function.ty)?;
        [&signature.result].into_iter().chain(&signature.parameters).map(|&ty| leaves(module, ty)).collect()
    }
}

/// The numbers and pointers that a value of type `ty` is split into.
fn leaves(module: &Module, ty: LlvmType) -> Result<Vec<LlvmType>> {
    let mut leaves = Vec::new();
    module.types.for_each_scalar(ty, 0, &mut |leaf, _offset| {
        leaves.push(leaf);
        Ok(())
    })?;
    Ok(leaves)
}

/// The name by which the application knows each function that `module` declares, by its index there.
///
/// ```text
/// !air.visible_function_references = !{!0}
/// !0 = !{!"air.visible_function_reference", ptr @shade.MTL_VISIBLE_FN_REF, !"shade"}
/// ```
fn referenced_names<'m>(module: &'m Module) -> FxHashMap<usize, &'m str> {
    let mut names = FxHashMap::default();
    for node in module.metadata.named("air.visible_function_references") {
        if let [_, Item::Value(id), Item::Text(name)] = *Slot::new(module, node).items()
            && let Some(index) = module.function_index(id)
            && limits::NAME_LENGTH.check(name.len()).is_ok()
        {
            names.entry(index).or_insert(name);
        }
    }
    names
}
