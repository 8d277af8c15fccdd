program from_fortran
  use, intrinsic :: iso_c_binding
  use graphs
  implicit none

  call sections_bind_in_place()
  call awkward_names_are_replaced()
  call row_major_axes_are_reversed()
  call members_of_structs_are_keywords()
  call a_weight_needs_its_dim()
  call shorts_pass_to_graphs_and_stores()
  call complex_sections_bind_in_place()
  call types_that_share_a_kind_have_procedures_of_their_own()
#if defined(WEFT_WITH_FILES)
  call a_loaded_store_gets_only_new_weights()
#endif

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine members_of_structs_are_keywords()
    type(push_handle) :: push
    real(c_double) :: flux(2), total
    total = 1
    call push%create()
    call push%run(time=100d0, count=6, dt=0.5, offset=0.25d0, total=total, flux=flux, I=-10_c_int16_t, &
                  left_gamma=1.5, left_rho=[2d0, 4d0], left_is_ideal=.true._c_bool)
    call check(all(abs(flux - [-6.75d0, -3.75d0]) < 1d-12) .and. abs(total - 104) < 1d-12, "a struct of ports")
    call push%destroy()
  end subroutine

  subroutine sections_bind_in_place()
    type(scale_handle) :: scale
    type(scale_any_handle) :: scale_any
    real(c_double) :: x(0:5, 0:4), y(0:5, 0:4), wanted(0:5, 0:4)
    integer :: i, status
    x = reshape([(real(i, c_double), i = 1, 30)], shape(x))
    y = -1
    wanted = y
    call scale%run(x, 2d0, y, status)
    call check(status == graphs_null_pointer, "a handle that was not created")

    call scale%create()
    call scale%reserve(m=6, n=5)
    call scale%run(x(1:4, 3:1:-1), 2d0, y(1:4, 0:4:2))
    wanted(1:4, 0:4:2) = 2 * x(1:4, 3:1:-1)
    call scale%run(x(1:0, :), 2d0, y(3:2, :))
    call scale%run(x(0:4:2, :), 2d0, y(0:2, :), status)
    call check(status == graphs_refused .and. index(scale%message(), "any_stride") > 0, "a stride is refused")
    call scale%run(y(0:3, :), 2d0, y(1:4, :), status)
    call check(index(scale%message(), "overlaps") > 0, "the graph sees the caller's own memory")
    call check(all(nint(y) == nint(wanted)), "sections of unit stride")
    call check(len(scale%instruction_set()) > 0, "the instruction set")
    call scale%destroy()

    call scale_any%create()
    call scale_any%run(y=y(5:0:-2, 1:2), x=x(0:2, 0:4:4), factor=3d0)
    wanted(5:0:-2, 1:2) = 3 * x(0:2, 0:4:4)
    call check(all(nint(y) == nint(wanted)), "sections of any stride")
    call scale_any%destroy()
  end subroutine

  subroutine awkward_names_are_replaced()
    type(tally_handle) :: tally
    integer(c_int64_t) :: total
    total = 1
    call tally%create()
    call tally%reserve(arg_1=3, n=5)
    call tally%run(n=5, arg_2=7, arg_3=[.true._c_bool, .true._c_bool], arg_4=100_c_int8_t, arg_5=total)
    call check(total == 1 + 7000 + 2 + 10 + 100, "the tally")
    call tally%destroy()
  end subroutine

  subroutine row_major_axes_are_reversed()
    type(layer_handle) :: layer
    type(model_handle) :: model
    real(c_float) :: x(3, 4), weight(2, 3), y(2, 4), scalar
    integer :: i, status
    x = reshape([(real(i), i = 1, 12)], shape(x))
    call layer%create()
    call model%create()
    call layer%initialize(model, seed=1)
    call model%get("weight", weight)
    call check(all(nint(weight) == 1), "first values")
    weight = x(1:2, 2:4)
    call model%set("weight   ", x(1:2, 2:4))
    call layer%run(model, x, y)
    call check(all(nint(y) == nint(matmul(weight, x))), "the product")
    call model%set("weight", x, status)
    call check(index(model%message(), "not float[4, 3]") > 0, "a weight keeps its shape")
    call model%set("scalar", 5.0)
    call model%get("scalar", scalar)
    call check(nint(scalar) == 5, "a weight of rank 0")
    call layer%destroy()
    call model%destroy()
  end subroutine

  subroutine shorts_pass_to_graphs_and_stores()
    type(amplify_handle) :: amplify
    type(model_handle) :: model
    integer(c_int16_t) :: samples(2), copy(2)
    samples = [300_c_int16_t, -1_c_int16_t]
    call amplify%create()
    call model%create()
    call amplify%run(-300_c_int16_t, samples)
    call model%set("samples", samples)
    call model%get("samples", copy)
    call check(all(copy == [-24464, 300]), "integers of 16 bits")
    call amplify%destroy()
    call model%destroy()
  end subroutine

  subroutine types_that_share_a_kind_have_procedures_of_their_own()
    type(widen_handle) :: widen
    type(model_handle) :: model
    integer(c_int16_t) :: bits(1)
    integer(c_int32_t) :: y(1)
    integer :: status
    call widen%create()
    call model%create()
    call model%set_bfloat16("two", [int(z'4000', c_int16_t)])
    call model%get("two", bits, status)
    call check(status /= 0, "the generic name takes int16_t")
    call model%get_bfloat16("two", bits)
    call widen%run(int(z'3e00', c_int16_t), bits, y)
    call check(y(1) == 3, "floating numbers of 16 bits")
    call widen%destroy()
    call model%destroy()
  end subroutine

  subroutine complex_sections_bind_in_place()
    type :: site
      complex(c_double_complex) :: z = (1, 2)
      real(c_double) :: weight = 7
    end type
    type(turn_handle) :: turn
    type(site), target :: sites(3)
    complex(c_double_complex) :: z(3)
    complex(c_double_complex), pointer :: members(:)
    integer :: status
    z = (1, 2)
    call turn%create()
    call turn%run((1.0, 2.0), z(1:3:2))
    call check(all(abs(z - [(-3, 4), (1, 2), (-3, 4)]) < 1e-12), "a section of complex numbers")
    members => sites%z
    call turn%run((1.0, 2.0), members, status)
    call check(all(abs(sites%z - merge((-3, 4), (1, 2), status == 0)) < 1e-12), "members are right or refused")
    call check(all(nint(sites%weight) == 7), "what lies between members")
    call turn%destroy()
  end subroutine

  subroutine a_weight_needs_its_dim()
    type(lookup_handle) :: lookup
    type(model_handle) :: model
    real(c_float) :: y
    integer :: status
    call lookup%create()
    call model%create()
    call lookup%initialize(model, 1)
    call lookup%initialize(model, 1, which=1, status=status)
    call check(index(lookup%message(), "needs the value of dim") > 0, "an absent dim")
    call lookup%initialize(model, 1, n=4, which=1)
    call lookup%run(model, model, y)
    call check(nint(y) == 8, "the second params port")
    call lookup%destroy()
    call model%destroy()
  end subroutine

#if defined(WEFT_WITH_FILES)
  subroutine a_loaded_store_gets_only_new_weights()
    type(layer_handle) :: layer
    type(model_handle) :: model
    integer :: status
    call layer%create()
    call model%create()
    call model%save("from_fortran.safetensors")
    call model%load("from_fortran.safetensors")
    call layer%initialize(model, 1, status=status)
    call check(index(layer%message(), 'lacks "weight"') > 0, "a missing weight")
    call layer%initialize(model, 1, new_weights=[character(9) :: "head", "weight"])
    call layer%destroy()
    call model%destroy()
  end subroutine
#endif
end program
