//! Ray tracing: acceleration structures, `intersection_query`, and what an `intersector` is made of.
//!
//! Each name is a verb and then the tags of its type, as in `air.next_intersection_query.instancing.triangle_data`.
//! All of it becomes Vulkan's ray query. An `intersector` may call linked functions, so the importer builds its loop,
//! from the parts here.
//!
//! | File | Job |
//! |---|---|
//! | `operands` | Reads the ray and its parameters from a call, and makes Vulkan's flags of them |
//! | `query` | Drives a ray query, and keeps it from every step that Vulkan leaves undefined |
//! | `fields` | Reads what Metal tells of a hit |

mod fields;
mod operands;
mod query;

pub use fields::Field;
pub use operands::{Intersect, Tags};
pub use query::{Kind, Query};

use super::Call;
use super::function_table::is_null;
use crate::error::{Cause, Result};
use crate::ir::{BufferMemory, BufferSlot, Builder, Cases, Hit, ObjectId, ObjectKind, Type, Value, Values};
use crate::layout::ImplicitBuffer;
use crate::limits;
use operands::Search;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

/// The objects that ray tracing shares throughout a function.
#[derive(Default)]
pub struct Rays {
    /// The acceleration structures that are bound by descriptor.
    pub structures: Vec<ObjectId>,
    /// Where the layout has the geometry table, unless in a storage buffer.
    pub geometry_memory: Option<BufferMemory>,
    geometry_table: Option<ObjectId>,
    /// The queries that the code has a pointer to.
    queries: Vec<Query>,
    /// The same, by that pointer.
    by_pointer: FxHashMap<Value, Query>,
}

impl Rays {
    /// Gives the pointer by which the code names `query`.
    pub fn expose(&mut self, query: Query) -> Value {
        self.queries.push(query);
        self.by_pointer.insert(query.pointer(), query);
        query.pointer()
    }

    fn geometry_table(&mut self, b: &mut Builder) -> Value {
        let memory = self.geometry_memory.unwrap_or(BufferMemory::Storage);
        let buffer = ImplicitBuffer::GeometryTable;
        let kind = ObjectKind::Buffer { slot: BufferSlot::Implicit(buffer), memory };
        let table = *self.geometry_table.get_or_insert_with(|| b.add_object(buffer.name(), kind));
        b.address(table)
    }
}

/// `None` if `stem`, the name up to its tags, is not of this family.
pub fn expand(b: &mut Builder, call: &Call, stem: &str, rays: &mut Rays) -> Result<Option<Values>> {
    let values = if let Some(verb) = stem.strip_suffix("_intersection_query") {
        query_call(b, call, verb, rays)?
    } else if let Some(verb) = stem.strip_suffix("_intersection_result") {
        result_call(b, call, verb, rays)?
    } else if let Some(verb) = stem.strip_suffix("_acceleration_structure") {
        structure_call(b, call, verb)?
    } else if stem == "release_intersect_payload" {
        Values::new()
    } else {
        return Ok(None);
    };
    Ok(Some(values))
}

fn structure_call(b: &mut Builder, call: &Call, verb: &str) -> Result<Values> {
    match verb {
        "get_null_instance" | "get_null_primitive" => Ok(smallvec![b.constant(Type::Pointer, 0)]),
        "is_null_instance" | "is_null_primitive" => Ok(smallvec![is_null(b, call.typed(0, Type::Pointer)?)]),
        _ => Err(Cause::unsupported("the list of instances of an acceleration structure")),
    }
}

/// A method of `intersection_query`.
fn query_call(b: &mut Builder, call: &Call, verb: &str, rays: &mut Rays) -> Result<Values> {
    let tags = Tags::of(call)?;
    match verb {
        "allocate" => {
            call.require(call.args.is_empty())?;
            let query = Query::new(b);
            Ok(smallvec![rays.expose(query)])
        }
        "deallocate" => Ok(Values::new()),
        _ => with_query(b, call, rays, |b, query, rays| query_method(b, call, verb, tags, query, rays)),
    }
}

fn query_method(b: &mut Builder, call: &Call, verb: &str, tags: Tags, query: Query, rays: &mut Rays) -> Result<Values> {
    match verb {
        "reset" => {
            let search = Search::of_reset(b, call, tags)?;
            query.reset(b, rays, &search);
        }
        "abort" => query.abort(b),
        "commit_triangle_intersection" => query.commit_triangle(b),
        "commit_bounding_box_intersection" => query.commit_box(b, rays, call.typed(1, Type::F32)?),
        "next" => return Ok(smallvec![query.next(b)]),
        "get_intersection_params" => return Ok(query.parameters(b).to_results(call.results)),
        _ => {
            let (hit, field) = query_getter(verb).ok_or_else(|| call.unknown())?;
            return Ok(query.read(b, rays, hit, field));
        }
    }
    Ok(Values::new())
}

/// What the getter `verb` of a query reads.
fn query_getter(verb: &str) -> Option<(Hit, Field)> {
    let name = getter_name(verb)?;
    match name.split_once('_')? {
        ("candidate", name) => Some((Hit::Candidate, Field::of_getter(name)?)),
        ("committed", name) => Some((Hit::Committed, Field::of_getter(name)?)),
        _ => Some((Hit::Committed, Field::of_getter(name)?)),
    }
}

fn getter_name(verb: &str) -> Option<&str> {
    verb.strip_prefix("get_").or_else(|| verb.strip_prefix("is_"))
}

/// A method of `intersection_result_ref`, which is a pointer to the query that found the hit.
fn result_call(b: &mut Builder, call: &Call, verb: &str, rays: &mut Rays) -> Result<Values> {
    let tags = Tags::of(call)?;
    if verb == "release" {
        return Ok(Values::new());
    }
    let field = getter_name(verb).and_then(Field::of_getter).ok_or_else(|| call.unknown())?;
    // Apple does not say whether that ray is the world's or the instance's.
    if tags.instancing && matches!(field, Field::Origin | Field::Direction) {
        return Err(Cause::unsupported("the ray of an intersection_result_ref with instancing"));
    }
    with_query(b, call, rays, |b, query, rays| Ok(query.read(b, rays, Hit::Committed, field)))
}

/// Appends `method` for the query that the first operand of `call` points to.
///
/// SPIR-V cannot choose between queries. If the pointer has been through memory, each query gets a case, and all but
/// one usually fold away once that memory is promoted.
fn with_query(
    b: &mut Builder,
    call: &Call,
    rays: &mut Rays,
    method: impl Fn(&mut Builder, Query, &mut Rays) -> Result<Values>,
) -> Result<Values> {
    let pointer = call.typed(0, Type::Pointer)?;
    if let Some(&query) = rays.by_pointer.get(&pointer) {
        return method(b, query, rays);
    }
    call.require(!rays.queries.is_empty())?;
    limits::POINTER_TARGETS.check(rays.queries.len())?;
    let zeros: Values = call.results.iter().map(|scalar| b.constant(scalar.ty(), 0)).collect();
    let cases = Cases::new(b, &zeros);
    for query in rays.queries.clone() {
        let is_chosen = query.is_at(b, pointer);
        let (code, results) = b.nested(|b| method(b, query, rays));
        let results = results?;
        call.require(results.iter().map(|&value| b.ty(value)).eq(zeros.iter().map(|&zero| b.ty(zero))))?;
        cases.add(b, is_chosen, code, &results);
    }
    Ok(cases.finish(b))
}
